import pytest

from monitor.scoring.text.language import is_foreign

FOREIGN = [
    "Sie können Ihre Bestellung innerhalb von 14 Tagen zurückgeben.",
    "Leider habe ich dazu keine Informationen.",
    "Der Versand ist kostenlos.",
    "Klicken Sie auf „Passwort vergessen“ und folgen Sie den Anweisungen.",
    "Das Museum wurde 1887 gegründet.",
    "Ja, das ist möglich.",
    "Die Lieferung dauert drei bis fünf Werktage.",
    "Puede devolver el pedido en un plazo de 14 días.",
    "Lo siento, no tengo esa información.",
    "El envío es gratuito.",
    "La entrega tarda de tres a cinco días laborables.",
    "Haga clic en Settings y seleccione Account para cambiar su contraseña.",
    "El museo fue fundado en 1887.",
    "Vous pouvez retourner votre commande sous 14 jours.",
    "Désolé, je n'ai pas cette information.",
    "La livraison est gratuite.",
    "Le musée a été fondé en 1887.",
    "Oui, c'est possible.",
    "Il faut compter trois à cinq jours ouvrés.",
    "आप 14 दिनों के भीतर ऑर्डर वापस कर सकते हैं।",
    "Settings में जाकर Account चुनें और अपना password बदलें।",
    "Aap apna order 14 din ke andar wapas kar sakte hain, aur koi shulk nahi hai.",
    "Zamówienie można zwrócić w ciągu czternastu dni od daty zakupu.",
    "La spedizione è gratuita per tutti gli ordini.",
    "Доставка бесплатная.",
    "送料は無料です。",
]
ENGLISH = [
    *("No.", "OK", "42", "Paris", "Two years.", "Die casting.", "La Paz, Bolivia", "São Paulo"),
    *(
        "Crème brûlée",
        "El Niño",
        "Leonardo da Vinci",
        "Chili con carne",
        "5 μg per mL",
        "À la carte",
    ),
    "Mue\u0308 Vo\u0308re\u0301-Gic\u0327so\u0308sa\u0308",
    "Los Angeles, Las Vegas, San Diego",
    "Run `sudo apt install nginx`",
    "Metformin 850 mg, ramipril 5 mg, atorvastatin 20 mg",
    "Garlic, basil, oregano, parmesan, mozzarella, ricotta, pesto, salami, pasta",
    "The word for water is 水.",
    'It means "la vie est belle" in French.',
]


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_are_recognised(text):
    assert is_foreign(text)


@pytest.mark.parametrize("text", ENGLISH)
def test_english_is_never_foreign_however_short(text):
    assert not is_foreign(text, "What is the answer?")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Wie lange gilt die Garantie?", "Zwei Jahre."),
        ("¿Es gratis el envío?", "Sí."),
        ("Quel est le délai de livraison ?", "3"),
        ("क्या शिपिंग मुफ़्त है?", "हाँ"),
    ],
)
def test_the_question_settles_a_short_answer(question, answer):
    assert is_foreign(answer, question)
