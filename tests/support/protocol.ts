export type * from "../../ui/src/api/generated";
