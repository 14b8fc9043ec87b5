package conf

import "math"

// Jobs on YARN.
var (
	Engine = choiceKey("hq.engine", "local", []string{"local", "yarn"},
		"Whether queries run in this process, or as [jobs on YARN](yarn.md).")
	YarnBinary = stringKey("hq.yarn.binary", "",
		"The hq that tasks run, as a local path or a URI. It must be of the same version. Empty means the running one.")
	YarnRunner = choiceKey("hq.debug.yarn.runner", "hadoop", []string{"hadoop", "inprocess", "unreliable"},
		"For tests: `inprocess` runs the tasks of a job in this process, and `unreliable` also kills and repeats attempts.")
	JobScratchDir = stringKey("hive.exec.scratchdir", "",
		"Where jobs keep their intermediate files, below the user's name. Empty means `/user/NAME/.hq/scratch`.")
	AutoConvertJoin = boolKey("hive.auto.convert.join", "true",
		"Whether the small side of a join is given whole to each task, instead of both sides being shuffled.")
	SmallTableBytes = sizeKey("hive.mapjoin.smalltable.filesize", "25000000",
		"The most bytes of files in a side of a join that counts as small.")
	BytesPerReducer = sizeKey("hive.exec.reducers.bytes.per.reducer", "256000000",
		"How many bytes of a job's input call for one reducer.")
	MaxReducers = intKey("hive.exec.reducers.max", "1009", 1, MostReducers,
		"The most reducers that a job gets by the size of its input.")
	Reducers = intKey("mapreduce.job.reduces", "-1", -1, MostReducers,
		"How many reducers a job gets, unless it needs exactly one. Below 1, the size of its input decides.").formerly("mapred.reduce.tasks")
	Queue = stringKey("mapreduce.job.queuename", "",
		"The YARN queue of jobs. Empty leaves the choice to the cluster.").formerly("mapred.job.queue.name")
	ParallelJobs = intKey("hive.exec.parallel.thread.number", "8", 1, math.MaxInt32,
		"The most jobs of one statement that run at a time.")
)

// MostReducers is the limit of the settings that count reducers.
const MostReducers = 100_000
