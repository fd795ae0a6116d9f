import icon from "../../../icons/icon.svg";

export function Logo() {
  return <img className="logo" src={icon} alt="" draggable={false} />;
}
