// One bundle, so that the chat is not laid out once without its inspector.
export { Inspector } from "../inspector/Inspector";
export { ChatScreen } from "./ChatScreen";
