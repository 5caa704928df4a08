// Bundles src/ and writes it as the C++ source that defines weir::http::EmbeddedFiles.
// usage: NODE_PATH=node_modules node build.js OUTPUT.cpp
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const web = dirname(fileURLToPath(import.meta.url));
const modules = process.env.NODE_PATH;
const esbuild = createRequire(import.meta.url)("esbuild");

const types = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

// The bundled libraries' licences ask to travel with them.
const notices = ["preact", "uplot"].map(
  (name) => `/*! ${name}\n${readFileSync(join(modules, name, "LICENSE"), "utf8")}*/`,
);

const { outputFiles } = await esbuild.build({
  absWorkingDir: web,
  entryPoints: { console: "src/main.tsx" },
  nodePaths: [modules],
  outdir: "out",
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  footer: { js: notices.join("\n") },
  logLevel: "warning",
});

function entry(path, extension, bytes) {
  const etag = createHash("sha256").update(bytes).digest("hex").slice(0, 24);
  const escaped = Buffer.from(bytes)
    .toString("latin1")
    .replace(/[^ -~]|["\\?]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `      {"${path}", "${types[extension]}", "\\"${etag}\\"", {"${escaped}", ${bytes.length}}},`;
}

const entries = [
  entry("/", ".html", readFileSync(join(web, "src/index.html"))),
  entry("/icon.svg", ".svg", readFileSync(join(web, "src/icon.svg"))),
  ...outputFiles.map(({ path, contents }) => entry(`/console${extname(path)}`, extname(path), contents)),
];

writeFileSync(
  process.argv[2],
  `// Written by web/build.js.
#include "http/console/embedded.h"

std::span<const weir::http::EmbeddedFile> weir::http::EmbeddedFiles() {
  static constexpr EmbeddedFile kFiles[] = {
${entries.join("\n")}
  };
  return kFiles;
}
`,
);
