// Asks for a bearer token.

import { hasToken, setToken } from "../core/api.js";
import { h } from "../core/dom.js";
import { notice } from "../parts/blocks.js";
import { button, form, input } from "../parts/forms.js";

export function signInView(screen, retry) {
  const refused = hasToken();
  setToken(null);
  const enter = ({ token }) => {
    if (!/^[!-~]+$/.test(token.trim())) throw new Error("A token has no spaces and only ASCII characters");
    setToken(token.trim());
    retry();
  };
  screen.draw(
    "Sign in",
    h(
      ".card.sign-in",
      h("h1", "Sign in"),
      h("p", "This stack needs a token: the secret of an entry in ", h("code", "MUSTER_TOKENS"), ", or an access token from its identity provider. It is kept until you close this tab."),
      refused && notice("bad", "That token was refused."),
      form("token", enter, h(".inline", input("token", "Token", { type: "password", required: true }), button("Sign in", { class: "primary" }))),
    ),
  );
  document.querySelector("[name=token]").focus();
}
