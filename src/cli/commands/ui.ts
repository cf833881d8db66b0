import { wfeHome } from "../../files/paths.ts";
import { words } from "../../messages/localization.ts";
import type { CliCommand } from "../command-types.ts";
import { untilInterrupted } from "../signals.ts";

export const command: CliCommand = {
  group: "serve",
  usage: "",
  summary: words("Serve the dashboard, to watch and steer runs in a browser", "启动仪表盘，在浏览器中查看和操作运行"),
  example: "wfe ui --port 8080",
  flags: { port: { value: "<n>", help: words("The port; 0 takes any free one", "端口；0 表示任选一个空闲端口") } },
  async run({ flags, out }) {
    const { serveDashboard } = await import("../../web/server.ts");
    await untilInterrupted(async (signal) => {
      const interrupted = new Promise((resolve) => signal.addEventListener("abort", resolve));
      const dashboard = await serveDashboard({ home: wfeHome(), cwd: process.cwd() }, flags.number("port"));
      out.print(dashboard.url);
      out.tell(
        words(
          "Open this address in a browser. Its token can start commands, so keep it to yourself.\nCtrl-C closes the dashboard; runs go on.",
          "请在浏览器中打开此地址。其中的令牌可以启动命令，请勿外传。\n按 Ctrl-C 关闭仪表盘，运行不受影响。",
        ),
      );
      await interrupted;
      await dashboard.close();
    });
  },
};
