"""The kernel compiler: the kernels' Python subset to machine code through LLVM, or to viper."""
