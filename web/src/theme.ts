const themeKey = "mavgate.theme";
const systemDark = matchMedia("(prefers-color-scheme: dark)");

const system = () => (systemDark.matches ? "dark" : "light");

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(themeKey) ?? system();
  dispatchEvent(new Event("theme"));
}

/** Going back to the system's own theme follows the system again. */
export function switchTheme() {
  const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (other === system()) localStorage.removeItem(themeKey);
  else localStorage.setItem(themeKey, other);
  applyTheme();
}

systemDark.addEventListener("change", applyTheme);
