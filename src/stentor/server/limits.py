"""Every bound on what clients can make the service hold or do. docs/service.md lists them."""

MIB = 2**20

UPLOAD_BYTES = 256 * MIB  # of one request with audio
OTHER_BODY_BYTES = MIB
UPLOADING_BYTES = 512 * MIB  # of all the requests in progress
CONNECTIONS = 768
OTHER_FILES = 256  # for the store, the models and the uploads that wait on the disk
STALL_SECONDS = 10.0
QUEUED_REQUESTS = 48

UNFINISHED_JOBS = 4
KEPT_JOBS = 32
JOB_NOTES = 8

STREAMS = 128
BOARDS = 32
MESSAGE_BYTES = MIB

REVIEW_TURNS = 1_000
REVIEW_BYTES = 64 * MIB
KEEP_SECONDS = 3_600.0  # for a turn in the review list, and for a job's result

SHUTDOWN_SECONDS = 10
