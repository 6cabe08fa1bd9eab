// A dialog has its own entry in the history, so that Back closes it and stays on the page.

let lastDialog;
let opener;

function openDialog(dialog) {
  [lastDialog, opener] = [dialog, document.activeElement];
  history.pushState({ ...history.state, dialog: true }, "");
  dialog.showModal();
  dialog.scrollTo(0, 0);
}

function followHistory() {
  if (!history.state?.dialog) {
    lastDialog?.close();
    // Going back to an address with a # moves the focus, just after this event.
    const returnTo = opener;
    opener = null;
    setTimeout(() => lastDialog?.open || returnTo?.focus({ preventScroll: true }));
  } else if (!lastDialog) {
    // The page was reloaded with a dialog open. Its entry would swallow the next Back.
    history.back();
  } else if (!lastDialog.open) {
    lastDialog.showModal();
  }
}

addEventListener("popstate", followHistory);
addEventListener("pageshow", followHistory);
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclose = () => history.state?.dialog && !dialog.open && history.back();
  dialog.querySelector(".close").onclick = () => dialog.close();
}
