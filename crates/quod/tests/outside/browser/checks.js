// Uses the report as a reader would: by clicks and keys, and by what the page then shows.

const find = (selector) => [...document.querySelectorAll(selector)].filter((element) => !element.closest("[hidden]"));
const texts = (selector) => find(selector).map((element) => element.firstChild.textContent);
const press = (...keys) => keys.forEach((key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })));
const values = () => find("#variables .row:not(.scope)").map((row) => [...row.children].map((part) => part.textContent).join("="));
const currentLine = () => Number(find("#source .current")[0]?.dataset.line);
const verdictRows = () => find("#verdicts tbody tr");
const errors = [];
window.onerror = (message) => errors.push(message);

function same(found, wanted) {
  if (JSON.stringify(found) !== JSON.stringify(wanted)) throw Error(`${JSON.stringify(found)} is not ${JSON.stringify(wanted)}`);
}

function select(file, verdict = "violated") {
  verdictRows().find((row) => row.cells[1].textContent.includes(`${file}: `) && row.cells[0].textContent === verdict).click();
}

function conclude(checks) {
  try {
    checks();
  } catch (error) {
    errors.push(error.stack);
  }
  const result = document.createElement("html");
  result.textContent = errors.join("\n") || "every check has passed";
  document.documentElement.replaceWith(result);
}

function languages() {
  select("fill.c");
  same([currentLine(), values()], [9, ["cells[1]=10", "cells[2]=20", "last=2"]]);
  press("Home", "ArrowRight");
  same([currentLine(), values()], [4, ["n=1", "cells[1]=10"]]);
  press("ArrowRight", "ArrowRight");
  same(texts("#variables .scope"), ["fill", "in cells", "fill #2"]);
  press("Home", "ArrowLeft");
  same([currentLine(), values()], [8, ["n=1"]]);

  select("race.occ");
  same(texts("#sequence .message text"), ["reading ! 21"]);
  same([currentLine(), find("#source .pin").length > 0], [7, true]);
  select("Transfer.java");
  same(texts("#sequence svg > text").sort(), ["main", "standing order"]);
  select("philosophers.csp");
  same(texts("#sequence text.mono").sort(), ["take.0.0", "take.1.1", "take.2.2"]);

  select("arbiter.btor2");
  same(texts("#waves .signal > text:last-child"), ["request_a", "request_b", "grant_a", "grant_b", "b_has_waited"]);
  press("Home");
  same([texts("#position")[0].split(" of ")[0], values().includes("b_has_waited=0")], ["step 0", true]);
  select("press.st");
  same([currentLine(), find("#waves .signal").length > 4], [57, true]);
  press("ArrowLeft");
  same(find("#source .passed").map((row) => row.dataset.line).includes("54"), true);

  select("warehouse.pnml");
  same(["loader_in_lift", "picker_in_aisle", "lift", "aisle"].map((place) => texts("#diagram .active > text").includes(place)), [true, true, false, false]);
  same(find("#diagram .node.lit").length, 1);
  select("washer.scxml");
  same(texts("#diagram .active.leaf > text"), ["locked", "idle"]);
  press("Home");
  same(texts("#diagram .active.leaf > text"), ["open", "idle"]);

  // Every pane of every result can show every row.
  verdictRows()[0].click();
  for (const row of verdictRows()) {
    same([row.className, find(".pane").length > 0], ["chosen", true]);
    find("#toggles [aria-pressed=false]").forEach((button) => button.click());
    press("Home", ...Array(12).fill("ArrowDown"), "End");
    same(/NaN|undefined|Infinity/.exec(document.querySelector("main").innerHTML), null);
    press("n");
  }
}

function threads() {
  same([texts("#sequence svg > text"), currentLine(), texts("#sequence .message text")], [["main", "thread 1"], 8, ["start"]]);
}

function ranks() {
  same([texts("#sequence svg > text"), find("#sequence .message").length, currentLine()], [["rank 0", "rank 1"], 1, 7]);
}

function proofs() {
  const markup = "</" + "script><img src=x onerror=document.title='run'><!-" + "-";
  select("<i>.c", "holds");
  const [fact] = find("#source .fact");
  same([fact.nextSibling.dataset.line, /invariant .*total/.test(fact.textContent)], ["10", true]);
  same(find("#source .row").at(-1).textContent.endsWith(markup), true);
  select("<u>.aag");
  same([values(), verdictRows().at(-1).textContent.includes(markup)], [[`${markup}=true`], true]);
  same([find("img, i, u").length, document.title], [0, "<i>.c - quod"]);
}

function longRuns() {
  const isSmall = () => same(document.querySelectorAll("*").length < 2500, true);
  select("count.btor2");
  same([texts("#position"), values(), texts("#waves text.mono").includes("10000")], [["step 10000 of 10000"], ["count=10000"], true]);
  press("Home", ...Array(25).fill("PageDown"), "ArrowLeft");
  same([values(), texts("#steps .current .text"), texts("#waves text.mono").includes("4999")], [["count=4999"], ["count = 4999"], true]);
  isSmall();
  select("ticks.csp");
  press("ArrowUp");
  same([texts("#position"), texts("#sequence text.mono").at(-1)], [["step 10000 of 10000"], "tick.9"]);
  isSmall();
  // The middle of this run is left out, but not what it has done.
  select("loop.c");
  same([currentLine(), values()], [6, ["early=7", "i=30000"]]);
  isSmall();
}
