# A kernel that needs more than the baseline instruction set is compiled apart, so that nothing
# else can pick up those instructions. kernel.c asks the CPU before it offers one.
ork_kernel_flags = {
  'x86_64': {'kernel_avx2': ['-mavx2', '-mfma', '-mf16c']},
  'aarch64': {'kernel_neon': [], 'kernel_neon_dot': ['-march=armv8.2-a+dotprod']},
}
ork_kernels = []
foreach name, flags : ork_kernel_flags.get(host_machine.cpu_family(), {})
  ork_kernels += static_library(name, name + '.c', c_args: flags,
    include_directories: ork_include, gnu_symbol_visibility: 'hidden')
endforeach

ork_hostlib_dep = declare_dependency(
  dependencies: [ork_abi_dep, threads],
  link_with: static_library('ork_hostlib', 'kernel.c', 'panels.c', 'pool.c',
    dependencies: [ork_abi_dep, threads], link_with: ork_kernels,
    gnu_symbol_visibility: 'hidden'),
)

modules += {'ork_host': {
  'sources': files('exports.c'), 'dependencies': [ork_hostlib_dep], 'install_dir': libexec_dir,
}}
