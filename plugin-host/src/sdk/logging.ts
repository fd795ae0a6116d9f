import { createLogger, type Logger, log } from "../log";

export function createSubsystemLogger(subsystem: string): Logger & Record<string, unknown> {
  const logger = createLogger(`[${subsystem}]`);
  return {
    ...logger,
    subsystem,
    trace: logger.debug,
    fatal: logger.error,
    raw: logger.info,
    isEnabled: () => true,
    child: (name: string) => createSubsystemLogger(`${subsystem}/${name}`),
  };
}

export const getChildLogger = () => log;
export const { debug: logDebug, info: logInfo, error: logError } = log;
