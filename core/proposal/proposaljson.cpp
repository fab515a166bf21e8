#include "core/base/json.h"
#include "core/estimate/estimatejson.h"
#include "core/plan/planjson.h"
#include "core/proposal/proposal.h"

namespace headroom {
namespace {

Json choiceJson(const Listed& listed, const Proposal& proposal)
{
    const Choice& choice = listed.choice;
    const Offer* offer = choice.offer;
    const bool overridden = offer && proposal.terms.replacesPriceOf(*offer);
    const double tokensPerHour = choice.estimate.speed.tokensPerSecond * hour.count;
    return {
        {"machine", choice.machine},
        {"acquire", nameOf(choice.acquire)},
        {"recommended", listed.recommended},
        {"cheapest", listed.cheapest},
        {"fastest", listed.fastest},
        {"purchase_usd", choice.purchase},
        {"run_usd", choice.runCost},
        {"hours", choice.time / hour},
        {"usd_per_billion_tokens", choice.dollarsPerHour() * 1e9 / tokensPerHour},
        {"provider", offer && offer->isRented() ? Json(offer->provider) : Json()},
        {"price_date", offer && !overridden && !offer->priceDate.isEmpty() ? Json(offer->priceDate) : Json()},
        {"price_indicative", offer ? !overridden && offer->priceIsIndicative() : choice.acquire == Acquire::Upgrade},
        {"additions", choice.additions},
        {"caveats", choice.caveats},
        {"plan", toJson(choice.plan)},
        {"estimate", toJson(choice.estimate)}};
}

} // namespace

Json toJson(const Proposal& proposal)
{
    Json json{{"basis", proposal.perBillionTokens ? "billion_tokens" : "run"},
              {"options", Json::array()},
              {"near_misses", Json::array()},
              {"own_machines", Json::array()},
              {"own_hardware", nullptr},
              {"break_even", nullptr}};
    for (const Listed& listed : proposal.options)
        json["options"].push_back(choiceJson(listed, proposal));
    for (const Choice& choice : proposal.nearMisses)
        json["near_misses"].push_back(choiceJson({choice}, proposal));
    for (const Choice& choice : proposal.fitting) {
        if (choice.acquire == Acquire::Own)
            json["own_machines"].push_back(
                {{"machine", choice.machine}, {"fits", true}, {"hours", choice.time / hour}});
    }
    for (const RuledOut& out : proposal.ruledOut) {
        if (out.owned)
            json["own_machines"].push_back({{"machine", out.machine}, {"fits", out.unknownGpu ? Json() : Json(false)}});
    }
    if (const auto& baseline = proposal.baseline)
        json["own_hardware"] = {{"estimate", toJson(baseline->estimate)},
                                {"best", baseline->tuned ? choiceJson({*baseline->tuned}, proposal) : Json()}};
    if (const auto& even = proposal.breakEven)
        json["break_even"] = {{"rent", even->rented.machine},
                              {"buy", even->bought.machine},
                              {"purchase_usd", even->bought.purchase},
                              {"runs", even->runs},
                              {"gpu_hours", even->gpuHours()}};
    return json;
}

} // namespace headroom
