// Zoom, search and details for a flame graph. Names only ever reach the page as text.
"use strict";

const MATCH_COLOUR = "rgb(230,0,230)";
const svg = document.documentElement;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Parents come before their children. A frame that was too narrow to draw has no element yet.
const frames = data.frames.map(([
	name, kind, colour, depth, start, size, samples, change, isNoise, old,
], i) => ({
	name: data.names[name], label: data.labels[name] || data.names[name], kind: data.kinds[kind],
	colour, depth, start, size, samples, change, isNoise, old, index: i, element: null,
}));
for (const element of byId("frames").querySelectorAll("g"))
	frames[element.id.slice(1)].element = element;
const root = frames[0];
let zoomed = root;
let pattern = null;

const percent = (size) => (100 * size / root.size).toFixed(2) + "%";
const contains = (outer, inner) => outer.depth <= inner.depth && outer.start <= inner.start &&
	inner.start + inner.size <= outer.start + outer.size;

function setAttributes(element, attributes) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	return element;
}

function addElement(parent, tag, attributes = {}) {
	const element = document.createElementNS(svg.namespaceURI, tag);
	return setAttributes(parent.appendChild(element), attributes);
}

const amount = (period) => data.time ? `${(period / 1e6).toFixed(3)} ms` : `period ${period}`;
const signed = (change) => `${change < 0 ? "" : "+"}${change.toFixed(2)}%`;

function describeChange({ change, isNoise, size, old }) {
	const growth = old ? `${signed(100 * size / old - 100)} from ${amount(old)}` : "new";
	return `; ${data.absolute ? growth : signed(change)}${isNoise ? ", within noise" : ""}`;
}

function describe(frame, name = frame.name) {
	const samples = frame.samples + (frame.samples === 1 ? " sample" : " samples");
	const period = data.periods ? ", " + amount(frame.size) : "";
	const change = frame.change === undefined ? "" : describeChange(frame);
	return `${name} (${samples}${period}, ${percent(frame.size)}${change})`;
}

function fit(text, width) {
	const room = Math.max(Math.floor((width - data.inset) / data.character), 0);
	const characters = [...text];
	if (characters.length <= room)
		return text;
	if (text.includes("::"))
		return fit(text.slice(text.indexOf("::") + 2), width);
	return room > 2 ? characters.slice(0, room - 1).join("") + "…" : "";
}

function place(frame, x, y, width) {
	if (!frame.element) {
		frame.element = addElement(byId("frames"), "g",
			{ id: "f" + frame.index, class: frame.kind });
		addElement(frame.element, "title").textContent = describe(frame);
		addElement(frame.element, "rect", { height: data.row - 1 });
	}
	const [, rect, text] = frame.element.children;
	frame.element.classList.remove("hidden");
	frame.element.classList.toggle("ancestor", frame.depth < zoomed.depth);
	const fill = frame.matches ? MATCH_COLOUR : "#" + frame.colour.toString(16).padStart(6, "0");
	setAttributes(rect, { x, y, width, fill });
	const label = width >= 3 * data.character ? fit(frame.label, width) : "";
	if (label || text)
		setAttributes(text ?? addElement(frame.element, "text"),
			{ x: x + data.inset, y: y + data.row - 5 }).textContent = label;
}

// A deep graph is taller than the window.
function keepBarsInView() {
	const end = Math.min(window.scrollY + window.innerHeight, svg.getAttribute("height"));
	byId("header").setAttribute("transform", `translate(0 ${window.scrollY})`);
	byId("footer").setAttribute("transform", `translate(0 ${end - data.bottom})`);
}

function draw() {
	const width = Math.max(window.innerWidth - 20, 600);
	const scale = (width - 2 * data.margin) / zoomed.size;
	const isShown = (frame) => contains(frame, zoomed) ||
		(contains(zoomed, frame) && frame.size * scale >= data.narrowest);
	const rows = frames.reduce((most, frame) =>
		isShown(frame) ? Math.max(most, frame.depth + 1) : most, data.rows);
	const height = data.top + rows * data.row + data.bottom;
	const growth = height - svg.getAttribute("height");
	setAttributes(svg, { width, height, viewBox: `0 0 ${width} ${height}` });
	if (!data.icicle)
		window.scrollBy(0, growth);
	for (const frame of frames) {
		if (!isShown(frame)) {
			frame.element?.classList.add("hidden");
			continue;
		}
		place(frame, data.margin + Math.max(frame.start - zoomed.start, 0) * scale,
			data.top + data.row * (data.icicle ? frame.depth : rows - 1 - frame.depth),
			Math.min(frame.size, zoomed.size) * scale);
	}
	byId("unzoom").classList.toggle("hidden", zoomed === root);
	keepBarsInView();
}

function zoom(frame) {
	zoomed = frame;
	draw();
}

// A pattern matches as plain text too, since C++ names are full of a regular expression's signs.
function matcher(text) {
	try {
		const expression = new RegExp(text);
		return (name) => name.includes(text) || expression.test(name);
	} catch {
		return (name) => name.includes(text);
	}
}

function search(text) {
	pattern = text || null;
	const matches = pattern ? matcher(pattern) : () => false;
	const names = new Set(data.names.filter((name, i) =>
		matches(name) || (data.labels[i] && matches(data.labels[i]))));
	let matched = 0;
	let countedUpTo = 0;
	for (const frame of frames) {
		frame.matches = frame !== root && names.has(frame.name);
		if (frame.matches && frame.start >= countedUpTo) {
			matched += frame.size;
			countedUpTo = frame.start + frame.size;
		}
	}
	byId("matched").textContent = pattern ? "Matched: " + percent(matched) : "";
	byId("search").textContent = pattern ? "Reset Search" : "Search";
	draw();
}

function ask() {
	const text = window.prompt("Search for a name or a regular expression:", pattern ?? "");
	if (text !== null)
		search(text);
}

const frameOf = (event) => frames[event.target.closest("#frames > g")?.id.slice(1)];

byId("frames").addEventListener("click", (event) => zoom(frameOf(event) ?? root));
byId("unzoom").addEventListener("click", () => zoom(root));
byId("search").addEventListener("click", () => pattern ? search("") : ask());
svg.addEventListener("mouseover", (event) => {
	const frame = frameOf(event);
	// The short name leaves room for the figures. The tooltip has the whole one.
	byId("details").textContent = frame ? `${frame.kind}: ${describe(frame, frame.label)}` : "";
});
window.addEventListener("resize", draw);
window.addEventListener("scroll", keepBarsInView);
window.addEventListener("keydown", (event) => {
	if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
		event.preventDefault();
		ask();
	} else if (event.key === "Escape") {
		zoomed = root;
		search("");
	}
});
byId("search").classList.remove("hidden");
search(new URLSearchParams(window.location.search).get("s"));
if (!data.icicle)
	window.scrollTo(0, svg.getAttribute("height"));
