// Light or dark: the system's choice, unless the reader has made another.
{
  const page = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (page.dataset.theme ? page.dataset.theme === "dark" : systemIsDark.matches);
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // Storage may be forbidden; the choice then lasts for this page.
    }
  };

  const kept = withStorage((storage) => storage.getItem("irbench-theme"));
  if (kept) page.dataset.theme = kept;

  addEventListener("DOMContentLoaded", () => {
    const button = document.querySelector("button.theme");
    button?.setAttribute("aria-pressed", isDark());
    button?.addEventListener("click", () => {
      page.dataset.theme = isDark() ? "light" : "dark";
      button.setAttribute("aria-pressed", isDark());
      withStorage((storage) =>
        isDark() === systemIsDark.matches
          ? storage.removeItem("irbench-theme")
          : storage.setItem("irbench-theme", page.dataset.theme),
      );
    });
  });
}
