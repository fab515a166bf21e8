#pragma once

#include "core/frameworks/packages.h"

// What changed between releases of TRL. Each fact is the range of releases for which its comment is true.
namespace headroom::trl {

inline constexpr Since<Package::Trl> since;
inline constexpr ReleaseRange always{Package::Trl};

// SFTTrainer and DPOTrainer always use add_fused_lm_head, and never make whole logits.
inline constexpr auto fusedLoss = since(1, 15);
inline constexpr auto conversationalPairs = since(0, 12); // preference trainers apply the chat template themselves
inline constexpr auto ignoresPrecomputed =
    since(0, 9).before(0, 10); // DPOTrainer ignores precomputed log-probabilities
// A bundle that pins one of these may be run on that series instead, so its script checks the installed version.
inline constexpr auto nearIgnoresPrecomputed = always.before(0, 12);
inline constexpr auto importsRich = always.before(0, 12); // it imports rich without requiring it
inline constexpr auto packsWithLengths = since(0, 20); // pack_dataset has "bfd", and gives the samples' lengths
// get_training_chat_template takes require_prefix_preservation.
inline constexpr auto trainingChatTemplates = since(1, 20);

} // namespace headroom::trl
