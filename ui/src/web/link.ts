import { signIn } from "./connection";

/** Takes the token out of the address at once, so that it is not copied or bookmarked with it. */
function takeLinkedToken(): string | undefined {
  const encoded = /^#token=(.*)$/.exec(location.hash)?.[1];
  if (encoded === undefined) return undefined;
  history.replaceState(null, "", location.pathname);
  // A plus sign in a token is no space.
  return new URLSearchParams(`token=${encoded.replaceAll("+", "%2B")}`).get("token") || undefined;
}

export function signInFromAddress() {
  void signIn(takeLinkedToken());
  // A link pasted into an open tab does not load the page again.
  window.addEventListener("hashchange", () => {
    const token = takeLinkedToken();
    if (token) void signIn(token);
  });
}
