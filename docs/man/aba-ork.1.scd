aba-ork(1)

# NAME

aba-ork - measure the ork runtime, or watch what a program gives a Rockchip NPU

# SYNOPSIS

*aba-ork* _command_ [_option_...]

*aba-ork watch* [_option_...] *--* _program_ [_argument_...]

# DESCRIPTION

*aba-ork* takes one measurement for *aba*(1) and prints it as _name_=_value_
lines. A figure that it could not observe is left out. Products run on the NPU
through _libork_npu.so_, or else on the CPU; *backend* says which. The NPU code
has been tested against doubles only, never on a board.

# COMMANDS

*matmul*
	Time C[M,N] = A[M,K] x B[K,N], and check every output.

*chain*
	The same for several products, submitted in one call.

*watch*
	Run a program, and report on stderr what it gave the NPU, its stalls, and
	where its time went. A job that would write past its buffer is refused. You
	can also preload _libork_watch.so_, from _libexec/aba_, yourself.

*info*
	Print the backend, the runtime's version, the cores and the knobs.

*guard*
	Fail if the NPU is in use or wedged. With *--hold*, only take the lock, and
	keep it until stdin closes; *aba* runs this.

*sram-probe*
	Print the size of the SRAM pool, and how much is free.

*sram-alloc*
	Check that a buffer lands whole in SRAM, and that the pool gets it back.

*cpu-bw*
	Time the CPU's writes to, and reads from, SRAM or DRAM.

# OPTIONS

*aba-ork* _command_ *--help* lists every option with its default. These need more
explanation.

*--backend* auto|npu|host
	*auto* uses the CPU when there is no runtime or device, but never after a
	failure.

*--type* i8|i4|f16
	Both operands are random. In *f16* they are whole numbers from -8 to 7, so
	that every sum is exact.

*--m*, *--k*, *--n*
	_K_ is a multiple of 32. _N_ is one of 32 in *i8*, 64 in *i4* and 16 in *f16*,
	and in a chain at most 8192. A chain in *i8* takes a _K_ that is a multiple
	of 512 up to 4096; in *i4*, up to 10752 with an _M_ of 1; in *f16*, up to 2048.

*--cores* _count_|all
	The most cores to use. A chain in *i8* takes 1 or all, and in *i4* uses 1.

*--weights* _count_
	Take turns on several copies of the weight, since one alone stays warm.

*--input*, *--output* heap|dram|sram
	Keep these in the NPU's memory, mapped as *--mapping* says. *--fetch* says
	whether the CPU then reads the output in a burst or by values.

*--check* auto|full|freivalds
	*auto* checks by a full product up to 2^22 multiplications, and beyond that
	by Freivalds' test.

*--task-bytes* 32|40
	A runtime with the old symbol names runs no *i8* chain without this. Give 40 if
	its *ork_mm_task_i8* has the field *cstride*.

*--jobs* _count_
	Have *watch* decode only the first jobs. The rest are not checked, and
	stalls and times are left out.

*--mapping* cacheable
	In *cpu-bw* this measures the cache, and sets *cache_speed*.
	*cacheable-flush* reaches the memory, through the driver or, on aarch64 with
	*--flush cvac*, by instruction.

# ENVIRONMENT

*ABA_ORK_BACKEND*, *ABA_ORK_LIB*, *ABA_ORK_TASK_BYTES*
	Defaults for those options, which survive when an experiment clears the
	runtime's variables.

*ABA_ORK_ROOT*
	A folder to search for _dev_, _sys_ and _tmp_, in place of _/_.

*ORK_NPU_LOCK_WAIT*
	Seconds to wait for _/tmp/ork-npu.lock_ (default 0). A lock that was
	inherited as a descriptor, as from _npu_guard.sh_, is accepted.

*ABA_ORK_LOCK_HELD*
	*aba* sets this while it holds that lock for its trials.

*ORK_MM_TIMEOUT*
	*matmul* and *chain* set it to 3000 ms unless it is set.

*ORK_NPU_CARD*
	The full path of the NPU's node, which is otherwise found by its driver.

The runtime's other variables pass through, unless they would mislead, as
*ORK_WEIGHT_SRAM=0* does, or could wedge the NPU.

# SIGNALS

SIGTERM, SIGINT and SIGHUP take effect between calls. *watch* passes them on
after two seconds. Never send SIGKILL, which can wedge the NPU until the next
boot.

# EXIT STATUS

*0*
	Measured, even with *correct=0*.

*2*
	Bad usage, or a request that is unsafe or would mislead.

*3*
	The runtime or the device is missing, is busy or failed; or a job was refused.

*watch* passes on its program's failure.

# EXAMPLES

```
ORK_NO_BF=1 ORK_WEIGHT_SRAM=1 aba-ork matmul --m 256 --k 512 --cores 1
aba-ork watch --trace -- llama-bench -m model.gguf -ngl 0
```

# SEE ALSO

*aba*(1), and _docs/board.md_ for every metric.
