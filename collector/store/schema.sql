-- A record of Inquest: what one or more nodes saw of a failed job.
-- Times are nanoseconds since 1970 by the node's own clock. Addresses are in the process's own address
-- space; printf('%#x', address) shows one. NULL means "not known", never "none".
-- What processes have in common is stored once, and their long lists are JSON arrays of integers. The views
-- at the end give those as rows: environment, mapping and history.

PRAGMA application_id = 0x494e5153;
PRAGMA user_version = 1;

CREATE TABLE node (
  id INTEGER PRIMARY KEY,
  host TEXT NOT NULL,
  job TEXT NOT NULL,          -- names the launch
  command BLOB NOT NULL,      -- that launched it, each word ended by a NUL; empty if unknown
  system TEXT NOT NULL,       -- kernel and processor
  reason TEXT NOT NULL,       -- death, hang or snapshot; in a bundle also silent, for a node that left no record
  started INTEGER NOT NULL,
  recorded INTEGER NOT NULL,
  booted INTEGER NOT NULL,    -- time zero of the kernel log
  complete INTEGER NOT NULL   -- 0 while symbols or probes are still to come
);

-- A command or a file that describes the node, as it came.
CREATE TABLE probe (
  node INTEGER NOT NULL REFERENCES node,
  name TEXT NOT NULL,
  command TEXT NOT NULL,
  outcome TEXT NOT NULL,      -- ok, failed, missing, timeout or pending
  exit_status INTEGER,
  output TEXT NOT NULL
);

CREATE TABLE program (
  id INTEGER PRIMARY KEY,
  command BLOB NOT NULL,      -- each word ended by a NUL
  limits TEXT NOT NULL,       -- as in /proc/PID/limits
  mpi_library TEXT,
  mpi_version TEXT            -- from MPI_Get_library_version
);

CREATE TABLE process (
  id INTEGER PRIMARY KEY,
  node INTEGER NOT NULL REFERENCES node,
  pid INTEGER NOT NULL,
  rank INTEGER,
  ranks INTEGER,
  program INTEGER NOT NULL REFERENCES program,
  variables TEXT NOT NULL,    -- an array of IDs: its environment
  fate TEXT NOT NULL,         -- signal, exit, mpi_abort, vanished (no last word, as after SIGKILL) or alive
  time INTEGER NOT NULL,      -- of its end, or of the look at it
  signal INTEGER,             -- also if the signal's handler then exited
  signal_code INTEGER,
  fault_address INTEGER,
  fault_access TEXT,          -- read, write or execute
  stack_pointer INTEGER,
  exit_status INTEGER,
  stuck INTEGER NOT NULL,     -- in a crash handler, and ended by Inquest
  exception_type TEXT,
  exception_message TEXT,
  mpi_phase TEXT NOT NULL,    -- none (MPI_Init was not seen), starting, running or finalized
  mpi_started INTEGER,        -- when MPI_Init returned: about the same moment on every node
  mpi_cuda_support INTEGER,   -- from MPIX_Query_cuda_support
  open_requests INTEGER NOT NULL,
  cuda_started INTEGER NOT NULL,
  gpu_bytes INTEGER NOT NULL,
  gpu_history_whole INTEGER NOT NULL  -- no allocation or free that was seen has been dropped
);

-- Only variables that bear on MPI, GPUs, loading and the scheduler.
CREATE TABLE variable (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  value TEXT NOT NULL
);

-- A line of /proc/PID/maps, apart from its address.
CREATE TABLE region (
  id INTEGER PRIMARY KEY,
  bytes INTEGER NOT NULL,
  permissions TEXT NOT NULL,
  path TEXT NOT NULL
);

CREATE TABLE memory_map (
  process INTEGER NOT NULL REFERENCES process,
  regions TEXT NOT NULL,      -- an array of IDs, by address
  gaps TEXT NOT NULL          -- an array: the bytes before each, from the end of the last or from address 0
);

-- Executables and libraries that a process had loaded.
CREATE TABLE module (
  id INTEGER PRIMARY KEY,
  path TEXT NOT NULL,
  build_id TEXT NOT NULL,
  problem TEXT                -- why its frames have no names
);

-- A stack is the frames with one number. Equal stacks are stored once.
CREATE TABLE frame (
  stack INTEGER NOT NULL,
  depth INTEGER NOT NULL,     -- 0 is innermost
  module INTEGER REFERENCES module,
  offset INTEGER,             -- as addr2line takes it; with no module, the address
  function TEXT,
  file TEXT,
  line INTEGER,
  inlined INTEGER NOT NULL    -- into the next frame
);

CREATE TABLE thread (
  process INTEGER NOT NULL REFERENCES process,
  tid INTEGER NOT NULL,
  name TEXT NOT NULL,
  failed INTEGER NOT NULL,    -- the one that took the signal or exited
  stack INTEGER,
  python_stack INTEGER
);

-- The latest MPI calls of each thread, then the requests that exist.
CREATE TABLE call (
  id INTEGER PRIMARY KEY,
  process INTEGER NOT NULL REFERENCES process,
  tid INTEGER,                -- NULL for a request
  name TEXT NOT NULL,
  progress TEXT NOT NULL,     -- in_call, finished; for a request awaited, open or inactive
  site INTEGER,               -- a stack
  communicator TEXT,          -- its name, or what stands for it in all of its members
  sequence INTEGER,           -- for a collective, how many came before it in the communicator
  moment INTEGER NOT NULL     -- comparable with an allocation's born and freed
);

-- A call has up to two: one that it sends and one that it receives.
CREATE TABLE buffer (
  call INTEGER NOT NULL REFERENCES call,
  receives INTEGER NOT NULL,
  address INTEGER,            -- NULL for a probe
  count INTEGER,
  datatype TEXT,
  bytes INTEGER,              -- of the message
  first INTEGER,              -- the lowest address that the datatype touches
  extent INTEGER,             -- from there to the highest
  peer INTEGER,               -- or the root; -1 is any, -2 is MPI_PROC_NULL
  tag INTEGER                 -- -1 is any
);

CREATE TABLE communicator (
  process INTEGER NOT NULL REFERENCES process,
  name TEXT,
  rank INTEGER NOT NULL,
  size INTEGER NOT NULL,
  collectives INTEGER NOT NULL,
  site INTEGER                -- the stack that made it
);

-- Memory from the CUDA driver, live or lately freed; and the block from malloc that --check stopped for.
CREATE TABLE allocation (
  process INTEGER NOT NULL REFERENCES process,
  address INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  memory TEXT NOT NULL,       -- device, managed, pinned or host
  gpu INTEGER,
  call TEXT NOT NULL,
  site INTEGER,
  born INTEGER NOT NULL,
  freed INTEGER,
  freed_site INTEGER
);

-- What the driver said of an address at the end.
CREATE TABLE pointer (
  process INTEGER NOT NULL REFERENCES process,
  address INTEGER NOT NULL,
  memory TEXT NOT NULL,       -- device, managed, pinned, or host if the driver does not know it
  gpu INTEGER,
  start INTEGER NOT NULL,
  bytes INTEGER NOT NULL
);

CREATE TABLE cuda_error (
  process INTEGER NOT NULL REFERENCES process,
  which TEXT NOT NULL,        -- first, last, or sticky: the first that ruined the context
  code INTEGER NOT NULL,
  call TEXT NOT NULL,
  site INTEGER,
  bytes INTEGER,              -- that an allocation asked for
  later_launches INTEGER NOT NULL,
  time INTEGER NOT NULL
);

-- The last launches, newest first; after a sticky error, those before it.
CREATE TABLE launch (
  process INTEGER NOT NULL REFERENCES process,
  kernel TEXT,
  site INTEGER                -- of the kernel's first launch
);

-- Where a kernel faulted, from the driver's core dump (--gpu-dump). The dump itself is not kept.
CREATE TABLE kernel_fault (
  process INTEGER NOT NULL REFERENCES process,
  exception INTEGER NOT NULL, -- a CUDBGException_t of cudadebugger.h
  site INTEGER,               -- a stack of GPU code, out to the kernel
  block TEXT,                 -- as (x,y,z)
  first_thread TEXT,          -- the thread is one of these two, or between them
  last_thread TEXT
);

-- What --check found. It stopped the process for each kind but a race.
CREATE TABLE violation (
  process INTEGER NOT NULL REFERENCES process,
  kind TEXT NOT NULL,         -- unsupported, freed, overrun, in_use, overlap or race
  address INTEGER NOT NULL,   -- a buffer's first
  other_address INTEGER,      -- that of the open receive that it overlaps
  call TEXT,                  -- of a race: the call that sent the buffer, its stack, and what was still running
  site INTEGER,
  work TEXT
);

-- Failed calls of process_vm_readv and process_vm_writev.
CREATE TABLE failed_copy (
  process INTEGER NOT NULL REFERENCES process,
  error INTEGER NOT NULL,
  time INTEGER NOT NULL,
  local INTEGER NOT NULL,
  remote_pid INTEGER NOT NULL,
  remote INTEGER NOT NULL,
  bytes INTEGER NOT NULL
);

-- Up to 64 samples over the life of a process, in five arrays of one length.
CREATE TABLE timeline (
  process INTEGER NOT NULL REFERENCES process,
  times TEXT NOT NULL,
  resident_bytes TEXT NOT NULL,
  gpu_bytes TEXT NOT NULL,
  requests TEXT NOT NULL,
  communicators TEXT NOT NULL
);

CREATE VIEW environment (process, name, value) AS
  SELECT process.id, name, variable.value
  FROM process, json_each(variables) AS entry JOIN variable ON variable.id = entry.value;

CREATE VIEW mapping (process, start, bytes, permissions, path) AS
  SELECT process, sum(json_extract(gaps, fullkey) + bytes) OVER (PARTITION BY process ORDER BY key) - bytes,
         bytes, permissions, region.path
  FROM memory_map, json_each(regions) JOIN region ON region.id = value;

CREATE VIEW history (process, time, resident_bytes, gpu_bytes, requests, communicators) AS
  SELECT process, value, json_extract(resident_bytes, fullkey), json_extract(gpu_bytes, fullkey),
         json_extract(requests, fullkey), json_extract(communicators, fullkey)
  FROM timeline, json_each(times);
