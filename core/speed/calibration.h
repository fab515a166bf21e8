#pragma once

#include "core/speed/speed.h"

namespace headroom {

// The step-time model's fitted constants. tests/speed/tst_accuracy.cpp fits them to the measured runs, and
// docs/speed.md has the register.
struct Calibration {
    double matmulShare = 0.845; // of the best rate that a benchmark gets from the GPU, in a real model
    double lowPowerShare = 0.787; // what is left of that once a slot-powered card has warmed up
    double bandwidthShare = 0.639; // of the memory's peak, in element-wise kernels
    double scoreBandwidthShare = 0.78; // the same over eager attention's score matrices
    double flashShare = 0.801; // of the matmul rate, for FlashAttention on the GPU that it was written for
    double efficientShare = 0.425; // the same for the memory-efficient kernel
    double portedShare = 0.486; // what is left of either on Hopper and later, which they were not written for
    double dequantizeBytes = 3.83; // the cost of unpacking a 4-bit weight, as bytes of element-wise traffic
    double launchSeconds = 1.72e-5; // Python's time for one operation
    double hostGeneration = 1.76; // how much quicker a host is than one of the PCIe generation before
    double zeroHookSeconds = 0.000307; // ZeRO-3's, to gather or release one module
    double zeroRankSeconds = 1.5e-5; // ZeRO-3's, for each rank's piece of each tensor
    double stepSeconds = 0.0177; // the loop's own: data, logging, the schedule
    double peerShare = 0.484; // of the host-to-GPU rate, for NCCL over PCIe
    double hostPathShare = 0.287; // the same without peer access
    double torchOverlap = 0.732; // the share of a transfer that DDP and FSDP hide, given compute to hide it behind
    double zeroOverlap = 0.392; // the same for DeepSpeed
    double nodeAdamRate = 2.2e9; // parameters a second at which CPU Adam fills a PCIe 4 host's memory bandwidth
    double torchAdamShare = 0.246; // of CPU Adam's rate, for torch's unfused AdamW
};

Speed estimateSpeed(const Run& run, const Step& step, const Calibration& calibration);

} // namespace headroom
