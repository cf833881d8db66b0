/** The build generates this module from the files in `commands/`. */
declare module "virtual:commands" {
  export const commands: Map<string, () => Promise<{ command: import("./command-types.ts").CliCommand }>>;
}
