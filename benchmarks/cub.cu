// Times CUB on the jobs of src/primitives.rs, in the same way: nvcc -O3 -arch=native cub.cu && ./a.out
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <random>
#include <vector>

constexpr int FEW = 1 << 20, MOST = 1 << 26;

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

template <class T> T* upload(const std::vector<T>& values) {
    T* buffer;
    check(cudaMalloc(&buffer, values.size() * sizeof(T)));
    check(cudaMemcpy(buffer, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return buffer;
}

int main() {
    std::vector<unsigned> words(MOST);
    std::generate(words.begin(), words.end(), std::mt19937(1));
    unsigned *random = upload(words), *keys = upload(words), *values = upload(words);
    unsigned *sorted_keys = upload(words), *sorted_values = upload(words);
    std::vector<float> halves(MOST, 0.5f);
    float *floats = upload(halves), *sums = upload(halves);
    size_t bytes = size_t(16) * MOST;
    void* scratch;
    check(cudaMalloc(&scratch, bytes));
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));

    auto time = [&](const char* name, auto work) {
        std::printf("| %s |", name);
        for (int len : {FEW, MOST}) {
            float milliseconds[3];
            for (float& once : milliseconds) {
                check(cudaMemcpyAsync(keys, random, MOST * sizeof(unsigned), cudaMemcpyDeviceToDevice));
                check(cudaEventRecord(start));
                check(work(len));
                check(cudaEventRecord(end));
                check(cudaEventSynchronize(end));
                check(cudaEventElapsedTime(&once, start, end));
            }
            std::sort(milliseconds, milliseconds + 3);
            std::printf(" %.1f |", 1000 * milliseconds[1]);
        }
        std::printf("\n");
    };
    std::printf("| CUB %d, microseconds | %d elements | %d elements |\n| --- | --- | --- |\n", CUB_VERSION, FEW, MOST);
    time("Sum of `f32`", [&](int len) { return cub::DeviceReduce::Sum(scratch, bytes, floats, sums, len); });
    time("Exclusive sums of `f32`",
         [&](int len) { return cub::DeviceScan::ExclusiveSum(scratch, bytes, floats, sums, len); });
    time("Sort of `u32` keys",
         [&](int len) { return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted_keys, len); });
    time("Sort of `u32` keys and values", [&](int len) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values, sorted_values, len);
    });
}
