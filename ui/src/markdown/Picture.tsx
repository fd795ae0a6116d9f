import { ImageOff } from "lucide-react";
import { useState } from "react";
import { Link } from "./Link";
import { isInlineImage } from "./safety";

/** Only an image that the message itself carries is drawn: fetching one would tell its host you read it. */
export function Picture({ url, description }: { url: string; description: string }) {
  const [enlarged, setEnlarged] = useState(false);
  const [broken, setBroken] = useState(false);
  if (broken || !isInlineImage(url)) {
    return (
      <span className="picture-absent">
        <ImageOff />{" "}
        <Link url={url.startsWith("data:") ? "" : url}>
          {description ? `Image not loaded: ${description}` : "Image not loaded"}
        </Link>
      </span>
    );
  }
  return (
    <button type="button" className="picture" aria-expanded={enlarged} onClick={() => setEnlarged(!enlarged)}>
      <img src={url} alt={description || "Attachment"} onError={() => setBroken(true)} />
    </button>
  );
}
