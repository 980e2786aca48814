for (const link of document.querySelectorAll<HTMLAnchorElement>('header.site nav a')) {
  if (!location.pathname.startsWith(link.pathname)) continue;
  link.setAttribute('aria-current', location.pathname === link.pathname ? 'page' : 'true');
}

const main = document.querySelector('main') as HTMLElement;
main.id = 'main';
main.tabIndex = -1;
// Following the link would replace the URL's fragment, where a page keeps its state.
document.querySelector('.skip')?.addEventListener('click', (event) => {
  event.preventDefault();
  main.focus();
});
