/** The path of the `understudy` binary, for a tool that takes the path of `redis-server`. */
export function binaryPath(): string {
  const name = `understudy-db-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/understudy${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    throw new Error(`The package ${name}, which holds Understudy's binary, is not installed. It is an optional dependency: were those omitted?`, { cause });
  }
}
