export { isHere } from "../runs/list.ts";
