// Fetches the page at this address with the token, and writes it in place of the loader. That is done synchronously, so
// that anchors, autofocus and the scroll position after Back work as on any page.
{
  const address = new URL(location);
  const offered = address.searchParams.get("token");
  if (offered !== null) {
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  }

  const page = new XMLHttpRequest();
  // A link with a wrong token must not sign the person out.
  for (const token of [offered, localStorage.getItem("token") ?? "none"].filter(Boolean)) {
    page.open("GET", address, false);
    page.setRequestHeader("Accept", "text/html");
    page.setRequestHeader("X-Taskflow-Token", token);
    page.send();
    if (page.status === 401) continue;
    localStorage.setItem("token", token);
    break;
  }
  const isHtml = page.getResponseHeader("Content-Type")?.startsWith("text/html");
  document.write(isHtml ? page.responseText : `<plaintext>${page.responseText}`);
}
