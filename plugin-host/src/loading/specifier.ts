/**
 * Names of SDK modules. A static import has to link whatever it names, whereas a dynamic one may be a probe that
 * must fail. So the loaders mark static imports, by appending the names that they take: `…/core?a,b`.
 */

export const SDK = "openclaw/plugin-sdk";

/** The global function through which generated ES modules reach the SDK. */
export const SDK_GLOBAL = "creel.sdk";

export const isSdk = (specifier: string) => /^openclaw\/plugin-sdk($|[/?])/.test(specifier);

export const markStatic = (specifier: string, names: string[]) => `${specifier}?${names.join(",")}`;

export function parseSpecifier(specifier: string): { module: string; names?: string[] } {
  const [module = "", names] = specifier.split("?");
  return { module: module.replace(/(\/index)?\.js$/, ""), names: names?.split(",").filter(Boolean) };
}
