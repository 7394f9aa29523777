// Lights up a part wherever it is shown, joins the two columns with ribbons, and searches symbols.
"use strict";

const MAX_MATCH_COUNT = 100;
const byId = id => document.getElementById(id);
const all = selector => [...document.querySelectorAll(selector)];
let keptPart = byId("entry")?.parentNode.dataset.part ?? "none";
let litPart = "none";

function light(part) {
    byId("about-" + litPart).hidden = true;
    byId("about-" + part).hidden = false;
    litPart = part;
    for (const element of all(".lit"))
        element.classList.remove("lit");
    for (const element of all(`[data-part="${part}"]`))
        element.classList.add("lit");
}

function partOf(event) {
    return event.target.closest("[data-part]")?.dataset.part;
}

function drawRibbons() {
    const canvas = byId("ribbons");
    const {top, width} = canvas.getBoundingClientRect();
    const middle = width / 2;
    const targets = new Map(all("#memory .row").map(row => [row.dataset.part, row]));
    const ribbons = all("#file .row").filter(row => targets.has(row.dataset.part)).map(row => {
        const from = row.getBoundingClientRect();
        const to = targets.get(row.dataset.part).getBoundingClientRect();
        const [a, b, c, d] = [from.top, to.top, to.bottom - 1, from.bottom - 1].map(y => y - top);
        const ribbon = document.createElementNS(canvas.namespaceURI, "path");
        ribbon.setAttribute("d", `M0 ${a} C${middle} ${a} ${middle} ${b} ${width} ${b} ` +
                                 `V${c} C${middle} ${c} ${middle} ${d} 0 ${d} Z`);
        ribbon.classList.add(row.classList[1]);
        ribbon.dataset.part = row.dataset.part;
        return ribbon;
    });
    canvas.replaceChildren(...ribbons);
    light(keptPart);
}

function alignPlaces(column) {
    const longest = all(`#${column} code`).reduce((most, code) => Math.max(most, code.textContent.length), 0);
    byId(column).style.setProperty("--digits", longest + "ch");
}

// ---- Symbols. They stay one text, a line each, which is searched without being split. ----

const symbols = byId("symbols").content.textContent;

function sizeText(size) {
    const power = Math.floor(Math.log2(size || 1) / 10);
    return power ? `${(size / 1024 ** power).toFixed(1)} ${" KMGTPE"[power]}iB` : `${size} B`;
}

function make(tag, text, ...children) {
    const element = document.createElement(tag);
    element.append(text, ...children);
    return element;
}

function symbolItem(line) {
    const [numbers, name] = line.split("\t");
    const [address, size, part] = numbers.split(" ");
    const mark = make("i", "");
    const item = make("li", mark, make("code", name), make("small", sizeText(Number(size))));
    item.title = `${name}\nat 0x${address}`;
    if (part >= 0) {
        item.dataset.part = part;
        mark.className = document.querySelector(`#about-${part} i`).className;
    }
    return item;
}

function findSymbols(query) {
    const pattern = new RegExp(query.replace(/[^\w\s]/g, "\\$&"), "gi");
    const lines = [];
    for (let match; lines.length <= MAX_MATCH_COUNT && (match = pattern.exec(symbols));) {
        const start = symbols.lastIndexOf("\n", match.index - 1) + 1;
        const nameStart = symbols.indexOf("\t", start) + 1;
        if (!nameStart)
            break;
        const end = symbols.indexOf("\n", nameStart);
        const isInName = match.index >= nameStart;
        if (isInName)
            lines.push(symbols.slice(start, end));
        pattern.lastIndex = isInName ? end + 1 : nameStart;
    }
    return lines;
}

function showSymbols() {
    const lines = findSymbols(byId("search").value.trim());
    const items = lines.slice(0, MAX_MATCH_COUNT).map(symbolItem);
    if (lines.length > MAX_MATCH_COUNT || !lines.length)
        items.push(make("li", make("small", lines.length ? "and more" : "No name has that in it.")));
    byId("found").replaceChildren(...items);
}

// ---- Start ----

document.addEventListener("pointerover", event => light(partOf(event) ?? keptPart));
document.addEventListener("focusin", event => light(partOf(event) ?? keptPart));
document.addEventListener("click", event => {
    const part = partOf(event);
    if (part)
        keptPart = part === keptPart ? "none" : part;
});
window.addEventListener("resize", drawRibbons);
alignPlaces("file");
alignPlaces("memory");
drawRibbons();
if (byId("search")) {
    byId("search").addEventListener("input", showSymbols);
    showSymbols();
}
