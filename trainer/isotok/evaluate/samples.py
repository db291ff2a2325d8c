"""The texts whose splits a report shows in place of the user's own."""

from isotok.errors import InputError
from isotok.tokenizer import Tokenizer

SAMPLES = {
    "English": "The ferry didn't leave till noon, so we walked by the harbour and counted gulls.",
    "Code": "def mean(values):\n    if not values:\n        return None\n"
    "    return sum(values) / len(values)\n",
    "Numbers": "On 2024-03-17, 1,234,567 parcels weighed 89012.5 kg: 3.14% more than in 1999.",
    "French, German": "L'été dernier, nous avons traversé la forêt. Die Straße führt zum Bahnhof.",
    "Russian, Greek": "Сегодня утром шёл сильный дождь. Το πλοίο φεύγει το μεσημέρι.",
    "Arabic": "وصل القطار إلى المدينة في الصباح.",
    "Hindi": "मेज़ पर तीन किताबें रखी हैं।",
    "Chinese, Japanese, Korean": "今天早上下了大雨。駅まで歩いて十分です。오늘은 날씨가 좋습니다.",
}


def sample_ids(tokenizer: Tokenizer, text: str) -> list[int]:
    """The ids of a sample. There are none if the model lacks a character and has no unk token."""
    try:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)
    except InputError:
        return []
