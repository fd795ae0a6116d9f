import { Picture } from "../../markdown/Picture";

export function Pictures({ urls }: { urls: string[] }) {
  if (urls.length === 0) return null;
  return (
    <div className="pictures">
      {urls.map((url, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a stored message never changes
        <Picture key={index} url={url} description="" />
      ))}
    </div>
  );
}
