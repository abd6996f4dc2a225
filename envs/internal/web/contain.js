// Keeps all that happens within the one page that is observed.
(() => {
  const pin = window.__forkgap;
  if (!pin) return;

  // A native dialog would stop the page. It is accepted, and its text joins the tree.
  const notice = (answer) => (text = "", suggested = "") => { pin.notices.push(String(text)); return answer(suggested); };
  window.alert = notice(() => undefined);
  window.confirm = notice(() => true);
  window.prompt = notice(String);
  window.print = () => {};

  window.open = (url) => { if (url) top.location.assign(new URL(url, location.href)); return null; };
  for (const kind of ["click", "submit"]) {
    addEventListener(kind, (event) => {
      const link = event.composedPath().find((e) => e.matches?.("a[target], area[target], form[target]"));
      if (link?.getAttribute("target") === "_blank") link.setAttribute("target", "_top");
    }, true);
  }

  // The list of a select opens outside the page. An option is chosen by typing it.
  addEventListener("mousedown", (event) => {
    const select = event.composedPath()[0];
    if (select.matches?.("select:not([multiple], [size])")) { event.preventDefault(); select.focus(); }
  }, true);

  // The real clipboard would outlive a reset.
  if (navigator.clipboard) {
    navigator.clipboard.writeText = async (text) => { pin.clipboard = String(text); };
    navigator.clipboard.readText = async () => pin.clipboard;
  }
})();
