// The page's HTML, script, stylesheet and icon.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageFolder } from "../files/places.ts";
import { chooseLanguage, demandedLanguage } from "../messages/words.ts";
import { languageSetting } from "../settings/settings.ts";

export const ASSETS = {
  "page.js": "text/javascript; charset=utf-8",
  "page.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

export const assetText = (name: string): string => readFileSync(join(packageFolder(), "dist/dashboard", name), "utf8");

/** If no language is set, a browser that prefers Chinese gets Chinese. */
export async function pageHtml(home: string, token: string, accepted = ""): Promise<string> {
  const set = demandedLanguage() ?? (await languageSetting(home));
  const language = chooseLanguage(set ?? (/^zh/i.test(accepted) ? "zh" : undefined));
  return `<!doctype html>
<html lang="${language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>wfe</title>
<link rel="icon" href="/icon.svg?token=${token}">
<link rel="stylesheet" href="/page.css?token=${token}">
<script defer src="/page.js?token=${token}"></script>
</head>
<body></body>
</html>
`;
}
