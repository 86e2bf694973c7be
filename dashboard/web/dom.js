// Describes elements and brings the page in line with a description. Only what differs is touched, so focus and
// selections last through updates. A string only ever becomes a text node or an attribute's value.

import { legible } from "./format.js";

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Props */
/** @typedef {{tag: string, props: Props, children: Child[]}} Description */
/** @typedef {Description | Element | string | false | undefined | Children} Child */
/** @typedef {{[index: number]: Child, length: number, flat: unknown}} Children */

const svgTags = new Set(["svg", "path"]);

/** @type {WeakMap<Node, Description>} */
const described = new WeakMap();

/**
 * Describes an element. The tag may have classes, as in "td.number". Of the props, `key` tells siblings apart,
 * `on…` are handlers, `--…` are CSS variables and the rest are attributes.
 * @param {string} tag
 * @param {Props} props
 * @param {Child[]} children
 * @returns {Description}
 */
export function h(tag, props = {}, ...children) {
	return { tag, props, children };
}

/**
 * Makes an element that its caller keeps and may use as a child.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props} props
 */
export function element(tag, props) {
	const made = document.createElement(tag);
	setProps(made, {}, props);
	return made;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function render(parent, ...children) {
	/** @type {Map<string, Node[]>} */
	const spare = new Map();
	for (const node of [...parent.childNodes].reverse()) {
		const old = node instanceof Text ? "" : described.get(node);
		if (old === undefined) continue;
		if (!spare.get(identity(old))?.push(node)) spare.set(identity(old), [node]);
	}
	const nodes = flatten(children).map((child) => (child instanceof Element ? child : update(spare.get(identity(child))?.pop(), child)));
	const kept = new Set(nodes);
	for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
	let next = parent.firstChild;
	for (const node of nodes) {
		if (node === next) next = next.nextSibling;
		else parent.insertBefore(node, next);
	}
}

/** @param {Child[]} children */
function flatten(children) {
	return /** @type {(Description | Element | string)[]} */ (/** @type {unknown[]} */ (children).flat(Infinity).filter(Boolean));
}

/** @param {Description | string} child */
function identity(child) {
	return typeof child === "string" ? "" : `${child.tag} ${child.props.key}`;
}

/**
 * @param {Node | undefined} old
 * @param {Description | string} child
 */
function update(old, child) {
	if (typeof child === "string") {
		const node = old ?? new Text();
		const text = legible(child);
		if (node.nodeValue !== text) node.nodeValue = text;
		return node;
	}
	const node = /** @type {HTMLElement | SVGElement} */ (old ?? create(child.tag));
	setProps(node, described.get(node)?.props ?? {}, child.props);
	described.set(node, child);
	render(node, child.children);
	return node;
}

/** @param {string} tag */
function create(tag) {
	const [name, ...classes] = tag.split(".");
	const node = svgTags.has(name) ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
	if (classes.length > 0) node.classList.add(...classes);
	return node;
}

/**
 * @param {HTMLElement | SVGElement} node
 * @param {Props} old
 * @param {Props} props
 */
function setProps(node, old, props) {
	for (const name in { ...old, ...props }) {
		const value = props[name];
		if (value === old[name] || name === "key") continue;
		if (name.startsWith("on")) Reflect.set(node, name, value);
		else if (name.startsWith("--")) node.style.setProperty(name, String(value ?? ""));
		else if (value === undefined || value === false) node.removeAttribute(name);
		else node.setAttribute(name, value === true ? "" : String(value));
	}
}
