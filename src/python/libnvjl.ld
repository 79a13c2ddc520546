INPUT(libnvjl.so.1)
