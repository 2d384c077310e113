// Answers a JSON array of queries, on standard input, from the Pagefind bundle in a folder, with Pagefind's own script.
// It prints the first ten hits of each. The first links to its section with the most weight.
import { readFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const bundle = process.argv[2];
globalThis.fetch = async (url) => new Response(await readFile(String(url).split("?")[0]));
const pagefind = await import(pathToFileURL(`${bundle}/pagefind.mjs`));
await pagefind.options({ basePath: `${bundle}/`, baseUrl: "/" });

const weight = (section) => section.weighted_locations.reduce((sum, word) => sum + word.balanced_score, 0);
const pages = new Map(); // addresses by ID, since data() also cuts excerpts, which is slow
const answers = [];
for (const query of await json(process.stdin)) {
  const hits = [];
  for (const result of (await pagefind.search(query)).results.slice(0, 10)) {
    if (hits.length > 0 && pages.has(result.id)) {
      hits.push(pages.get(result.id));
      continue;
    }
    const page = await result.data();
    const [best] = page.sub_results.toSorted((a, b) => weight(b) - weight(a));
    pages.set(result.id, page.url);
    hits.push(hits.length === 0 && best ? best.url : page.url);
  }
  answers.push(hits.map((url) => url.slice(1).replace(/(^|\/)(#|$)/, "$1index.html$2")));
}
console.log(JSON.stringify(answers));
