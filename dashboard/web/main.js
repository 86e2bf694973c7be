// Picks the page that the address names, and draws it with what surrounds it.

import { render } from "./dom.js";
import { legible } from "./format.js";
import { follow } from "./live.js";
import { attemptPage } from "./pages/attempt.js";
import { filesPage } from "./pages/files.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { meshPage } from "./pages/mesh.js";
import { overviewPage } from "./pages/overview.js";
import { notices, topBar } from "./parts/frame.js";
import { onRedraw, redraw } from "./redraw.js";

const [top, noticeArea, main] = ["top", "notices", "page"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));

/** @returns {{section: string, page: import("./types.js").Page}} */
function route() {
	const [section, ...rest] = location.hash.split("/").slice(1).filter(Boolean);
	if (section === "mesh") return { section, page: meshPage() };
	if (section === "files") return { section, page: filesPage(rest) };
	if (section !== "jobs") return { section: "", page: overviewPage() };
	if (rest.length === 0) return { section, page: jobsPage() };
	return { section, page: rest.length === 1 ? jobPage(rest[0]) : attemptPage(rest[0], rest[1]) };
}

let { section, page } = route();

onRedraw(() => {
	const title = `${legible(page.title())} · mrnode`;
	if (document.title !== title) document.title = title;
	render(top, topBar(section));
	render(noticeArea, notices());
	render(main, page.view());
});

addEventListener("hashchange", () => {
	page.close?.();
	({ section, page } = route());
	main.replaceChildren();
	main.focus({ preventScroll: true });
	scrollTo(0, 0);
	redraw();
});

follow((update) => {
	if (update) page.hear?.(update);
	redraw();
});
redraw();
