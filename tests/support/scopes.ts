const names = (text: string) => text.trim().split(/\s+/);

// A method that is named in neither list must need `operator.admin`, so that none is opened by oversight.

export const READ_METHODS = names(`
  health status overview agents.list models.list runners.list commands.list settings.get settings.fields config.get storage.usage
  sessions.list sessions.describe sessions.resolve sessions.preview sessions.search sessions.usage
  sessions.subscribe sessions.unsubscribe sessions.messages.subscribe sessions.messages.unsubscribe
  sessions.earlier sessions.removed sessions.branches.list context.preview context.timeline context.recalled
  sessions.compaction.list sessions.compaction.get chat.history chat.find agent.wait question.list plugin.approval.list
  cron.list cron.status cron.preview cron.runs compaction.list embeddings.status
`);

export const WRITE_METHODS = names(`
  chat.send chat.retry chat.abort chat.inject chat.inbound agent wake
  sessions.create sessions.patch sessions.reset sessions.resume sessions.compact sessions.fork sessions.rewind
  sessions.branches.switch sessions.compaction.branch sessions.compaction.restore
  context.pin compaction.preview compaction.apply compaction.edit compaction.undo
`);
