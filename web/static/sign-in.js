// Moves the code from the link into the form. A click is still needed, so a link scanner that runs scripts uses up nothing.

function takeCode() {
  if (location.hash.length < 20) return;
  document.querySelector("[name=link]").value = location.hash;
  history.replaceState(null, "", location.pathname);
  document.getElementById("how").hidden = true;
  document.getElementById("ready").hidden = false;
  document.getElementById("sign-in").focus();
}

takeCode();
addEventListener("hashchange", takeCode);
