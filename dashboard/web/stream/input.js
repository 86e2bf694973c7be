// Turns the pointer and the keys into moves within the stream.

import { distance, nearest } from "./layout.js";
import { shifted } from "./span.js";

/** @import {Pick, TaskStream} from "./stream.js" */

/** How many pixels the pointer may miss a bar by, and stray during a click. */
const slack = 4;

/**
 * @param {TaskStream} stream
 * @param {MouseEvent} event
 * @returns {Pick | undefined}
 */
function under({ painter }, { offsetX, offsetY }) {
	const row = painter.scene.layout.rows.find(({ top, height }) => offsetY >= top && offsetY < top + height);
	const time = painter.timeAt(offsetX);
	const reach = painter.timeAt(offsetX + slack) - time;
	const run = row && offsetX >= painter.left && time <= painter.scene.now + reach && nearest(row, time);
	return run && distance(run, time) <= reach ? { run, row } : undefined;
}

/** @param {TaskStream} stream */
export function attachInput(stream) {
	const { painter } = stream;
	const { canvas } = painter;
	/** @type {{x: number, time: number, moved: boolean} | undefined} */
	let drag;
	canvas.onpointerdown = (event) => {
		if (event.button !== 0) return;
		drag = { x: event.offsetX, time: painter.timeAt(event.offsetX), moved: false };
		canvas.setPointerCapture(event.pointerId);
	};
	canvas.onpointermove = (event) => {
		if (!drag) return stream.pick(under(stream, event));
		drag.moved ||= Math.abs(event.offsetX - drag.x) > slack;
		if (drag.moved) stream.show(shifted(painter.scene.span, drag.time - painter.timeAt(event.offsetX)));
	};
	canvas.onpointerup = (event) => {
		if (drag?.moved === false) {
			const pick = under(stream, event);
			// A finger cannot hover, so its first tap only picks.
			if (pick && pick.run === stream.picked?.run) stream.open();
			else stream.pick(pick);
		}
		drag = undefined;
	};
	canvas.onpointercancel = () => {
		drag = undefined;
	};
	canvas.onpointerleave = (event) => event.pointerType === "mouse" && stream.pick(undefined);
	canvas.onblur = () => stream.pick(undefined);
	canvas.addEventListener("wheel", (event) => wheel(stream, event), { passive: false });
	canvas.onkeydown = (event) => {
		const action = !event.ctrlKey && !event.metaKey && !event.altKey && keys(stream, event.shiftKey)[event.key];
		if (!action) return;
		event.preventDefault();
		action();
	};
}

/**
 * A plain turn of the wheel is left to scroll the page. Browsers report a pinch as Ctrl and the wheel.
 * @param {TaskStream} stream
 * @param {WheelEvent} event
 */
function wheel(stream, event) {
	const { painter } = stream;
	if (event.ctrlKey || event.metaKey) {
		stream.zoom(Math.exp(Math.max(Math.min(event.deltaY, 40), -40) / 120), painter.timeAt(event.offsetX));
	} else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
		stream.show(shifted(stream.span, painter.timeAt(event.deltaX) - painter.timeAt(0)));
	} else return;
	event.preventDefault();
}

/**
 * @param {TaskStream} stream
 * @param {boolean} shift
 * @returns {Record<string, (() => void) | undefined>}
 */
function keys(stream, shift) {
	const { span } = stream;
	/** @param {number} direction */
	const sideways = (direction) =>
		shift ? stream.show(shifted(span, (direction * (span.to - span.from)) / 5)) : step(stream, 0, direction);
	return {
		ArrowLeft: () => sideways(-1),
		ArrowRight: () => sideways(1),
		ArrowUp: () => step(stream, -1, 0),
		ArrowDown: () => step(stream, 1, 0),
		Home: () => step(stream, 0, -Infinity),
		End: () => step(stream, 0, Infinity),
		"+": () => stream.zoom(1 / 2),
		"=": () => stream.zoom(1 / 2),
		"-": () => stream.zoom(2),
		0: () => stream.show(undefined),
		Enter: () => stream.open(),
		Escape: () => stream.pick(undefined),
	};
}

/**
 * Picks a neighbour of the picked attempt, or to begin with the first one in view.
 * @param {TaskStream} stream
 * @param {number} down
 * @param {number} along
 */
function step(stream, down, along) {
	const { picked, span, painter } = stream;
	const rows = painter.scene.layout.rows.filter(({ runs }) => runs.length > 0);
	const row = picked ? (rows[rows.indexOf(picked.row) + down] ?? picked.row) : rows[0];
	if (!row) return;
	const run =
		picked?.row === row
			? row.runs[Math.min(Math.max(row.runs.indexOf(picked.run) + along, 0), row.runs.length - 1)]
			: nearest(row, picked ? stream.middleOf(picked.run) : span.from);
	if (!run) return;
	if (run.to < span.from || run.from > span.to) stream.show(shifted(span, stream.middleOf(run) - (span.from + span.to) / 2));
	stream.pick({ run, row });
}
