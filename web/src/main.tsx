import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/incident.css";
import "./styles/feed.css";

import { render } from "preact";
import { App } from "./app";
import { takeTokenFromLink } from "./session";
import { applyTheme } from "./theme";

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
applyTheme();
render(<App />, document.body);
