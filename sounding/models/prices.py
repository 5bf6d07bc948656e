"""What tokens cost, from genai-prices or from the user."""

from contextlib import suppress

from sounding.models.providers import OLLAMA, split_name


def cost(
    model: str,
    input_tokens: int,
    output_tokens: int,
    price: tuple[float, float] | None,
    *,
    cache_read: int = 0,
    cache_write: int = 0,
) -> float | None:
    """US dollars, or None when the price is unknown. Cached tokens are part of the input."""
    if price:
        return (input_tokens * price[0] + output_tokens * price[1]) / 1e6
    provider, name = split_name(model)
    if provider is OLLAMA:
        return None if name.endswith("cloud") else 0.0
    name = name.removeprefix("models/")
    price_lists = [provider.price_list or None, None]
    if "/" in name and name.islower():  # OpenRouter's form: vendor/model:variant
        name, _, variant = name.partition(":")
        if variant == "free":
            return 0.0
        price_lists.append("openrouter")
    elif "." in name.partition("-")[0]:  # Bedrock's form: region.vendor.model
        price_lists.append("aws")
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=max(input_tokens, cache_read + cache_write),
        output_tokens=output_tokens,
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
    )
    for price_list in dict.fromkeys(price_lists):
        with suppress(LookupError):
            return float(calc_price(usage, name, provider_id=price_list).total_price)
    return None
