// Gathers any number of changes into one redraw of the page.

let draw = () => {};
let due = false;

/** @param {() => void} drawPage */
export function onRedraw(drawPage) {
	draw = drawPage;
}

export function redraw() {
	if (due) return;
	due = true;
	requestAnimationFrame(() => {
		due = false;
		draw();
	});
}
