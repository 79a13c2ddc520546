// A realistic LTO job: CUB's device-wide radix sort and reduction.
#include <cub/cub.cuh>

void sort_and_sum(void *scratch, size_t size, const int *in, int *out, int count)
{
	cub::DeviceRadixSort::SortKeys(scratch, size, in, out, count);
	cub::DeviceReduce::Sum(scratch, size, in, out, count);
}
