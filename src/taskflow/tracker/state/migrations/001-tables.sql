-- Times are seconds since the epoch. AUTOINCREMENT keeps the id of a cleared row from coming back.
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id TEXT NOT NULL,
    started REAL NOT NULL,
    ended REAL
);
CREATE UNIQUE INDEX one_running_timer_per_task ON sessions (task_id) WHERE ended IS NULL;
CREATE INDEX sessions_by_task ON sessions (task_id);

CREATE TABLE activity (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    action TEXT NOT NULL,
    task_id TEXT NOT NULL,
    detail TEXT NOT NULL
);

CREATE TABLE notifications (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    task_id TEXT,
    message TEXT NOT NULL,
    read INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    asked REAL NOT NULL,
    task_id TEXT,
    question TEXT NOT NULL,
    context TEXT,
    choices TEXT NOT NULL,
    terminal TEXT,
    status TEXT NOT NULL DEFAULT 'pending',
    response TEXT,
    settled REAL
);
CREATE INDEX messages_by_task ON messages (task_id);

CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
