#include <headroom/headroom.h>

#include <iostream>

int main()
{
    const char* plan = R"({"model": "Llama-3.1-8B", "hardware": {"gpu": "RTX-4090"}})";
    std::cout << headroom::api::estimate(plan) << '\n';
    std::cout << headroom::api::exportFile(plan, "launch") << '\n';
}
