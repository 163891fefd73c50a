// A session lives under its own address. Local storage, unlike cookies, is private to this port,
// so it can lead a bookmark or a chat link there. Without scripts, they ask for the passphrase.
const home = document.body.dataset.home;
const remembered = localStorage.getItem("home");
if (home) {
  localStorage.setItem("home", home);
} else if (remembered && document.getElementById("sign-in")) {
  // If that session has ended, it sends the browser back here, and this must not loop.
  localStorage.removeItem("home");
  location.replace(remembered + location.pathname + location.search + location.hash);
}
