import { h } from "../dom.js";
export function soundChecks() {
  return { element: h("div"), refresh() {} };
}
