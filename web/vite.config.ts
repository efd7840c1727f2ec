import { defineConfig } from "vite";

// The daemon embeds this folder.
export default defineConfig({
  build: { outDir: "../internal/console/static/app", emptyOutDir: true, modulePreload: false, reportCompressedSize: false, license: { fileName: "assets/licences.txt" } },
});
