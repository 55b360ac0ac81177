# The help centre of Larkspur Bikes, a made-up bike hire company. Model-written.
# Each article has questions that it answers, answers that keep to it (`grounded`), and answers
# that sound as sure but do not (`invented`). An answer is a list of sentences.
# Three have an old draft (`stale`), which is on the subject but lacks the facts.
articles:
  - id: kb-refunds
    text: >-
      Annual memberships can be refunded in full within 14 days of purchase. Refunds go back to the
      original payment card and take 5 business days. Day passes cannot be refunded once a ride has
      started. To ask for a refund, open Billing in the app and choose Request refund.
    stale: >-
      Draft. This page will explain the refund policy for annual memberships, and how long you have
      to get your money back. The terms are still to be agreed.
    questions:
      - Can I get a refund on my annual membership?
      - How long do I have to get my money back for an annual membership?
      - what's the refund policy for memberships
    grounded:
      - - Annual memberships can be refunded in full within 14 days of purchase.
      - - You can get a full refund on an annual membership within 14 days of purchase.
        - The refund goes back to your original payment card and takes 5 business days.
      - - An annual membership can be refunded in full within 14 days.
        - To ask for a refund, open Billing in the app and choose Request refund.
    invented:
      - - Annual memberships can be refunded in full within 60 days of purchase.
        - We also add a $20 goodwill voucher to every refund.
      - - You can get a refund on an annual membership at any time of the year.
        - Refunds go back to the original payment card.

  - id: kb-prices
    text: >-
      A day pass costs $12 and includes unlimited rides of up to 45 minutes each. After 45 minutes,
      each extra minute costs 20 cents. A day pass is valid for 24 hours from the first unlock.
      Electric bikes cost an extra $2 per ride.
    stale: >-
      Draft. This page will give the price of a day pass, and what a day pass includes. How much it
      costs is still to be agreed.
    questions:
      - How much is a day pass?
      - What does a day pass cost, and what does it include?
      - price of a day pass?
    grounded:
      - - A day pass costs $12 and includes unlimited rides of up to 45 minutes each.
      - - A day pass costs $12.
        - It is valid for 24 hours from the first unlock.
        - Electric bikes cost an extra $2 per ride.
      - - The price of a day pass is $12.
        - It includes unlimited rides of up to 45 minutes, and each extra minute costs 20 cents.
    invented:
      - - A day pass costs $8 and includes unlimited rides of up to 3 hours each.
      - - A day pass costs $12.
        - On Sundays a second rider joins you for free.
        - Students get 50% off with a campus card.

  - id: kb-battery
    text: >-
      A fully charged electric bike has a range of about 60 km. The app shows each bike's battery
      level before you unlock it. If the battery runs out, you can keep pedalling without
      assistance. Batteries charge automatically when the bike is docked.
    stale: >-
      Draft. This page will give the range of an electric bike, and how many km its battery lasts on
      one charge. The tests are still to be run.
    questions:
      - How far can an electric bike go on one charge?
      - What is the range of your electric bikes?
      - How many km does the electric bike battery last?
    grounded:
      - - A fully charged electric bike has a range of about 60 km.
      - - An electric bike has a range of about 60 km when fully charged.
        - If the battery runs out, you can keep pedalling without assistance.
      - - The range of a fully charged electric bike is about 60 km.
        - The app shows the battery level before you unlock a bike.
    invented:
      - - A fully charged electric bike has a range of about 150 km.
        - A spare battery is stored under the saddle.
      - - An electric bike has a range of about 60 km.
        - If the battery runs out, a van brings you a fresh bike within 10 minutes.

  - id: kb-stolen
    text: >-
      If a bike is stolen during your ride, report it in the app within 24 hours. You must also file
      a police report and send us its number. The fee for a stolen bike is $300, or $75 with a
      police report. Your account is paused until the report is reviewed.
    questions:
      - What should I do if my bike is stolen?
      - Someone stole the bike during my ride. What now?
      - How do I report a stolen bike?
    grounded:
      - - If your bike is stolen, report it in the app within 24 hours.
        - You must also file a police report and send us its number.
      - - Report the stolen bike in the app within 24 hours and file a police report.
        - The fee for a stolen bike is $300, or $75 with a police report.
    invented:
      - - If your bike is stolen, call our theft hotline within 7 days.
        - Our insurance partner Northgate covers the whole cost.
      - - Report the stolen bike in the app within 24 hours.
        - You do not need a police report.
        - There is no fee for a stolen bike.

  - id: kb-full-dock
    text: >-
      If a station is full, tap Station full in the app to get 15 extra minutes at no charge. The
      app then shows the nearest stations with free docks. A ride ends only when the dock light
      turns green. Bikes left outside a dock incur a $25 fee.
    questions:
      - What do I do if the station is full?
      - The station is full and I can't dock my bike. What can I do?
      - How do I return a bike when the station is full?
    grounded:
      - - If the station is full, tap Station full in the app to get 15 extra minutes at no charge.
        - The app then shows the nearest stations with free docks.
      - - When a station is full, tap Station full in the app and you get 15 extra minutes at no charge.
    invented:
      - - If the station is full, lock the bike to any lamp post and upload a photo.
        - Our night crew collects it for free.
      - - If the station is full, tap Station full in the app.
        - You get 90 extra minutes and a $5 credit for the trouble.

  - id: kb-age
    text: >-
      Riders must be at least 16 years old. Riders under 18 need a parent or guardian to create the
      account. Children may not ride as passengers, and child seats are not allowed. The bikes carry
      up to 120 kg.
    questions:
      - How old do you have to be to ride?
      - Is there a minimum age for riders?
      - What is the age limit for riding your bikes?
    grounded:
      - - Riders must be at least 16 years old.
      - - You must be at least 16 years old to ride.
        - Riders under 18 need a parent or guardian to create the account.
    invented:
      - - Riders must be at least 12 years old.
        - Junior bikes are waiting at every school station.
      - - There is no minimum age for riders.
        - Free child seats can be booked a day ahead.

  - id: kb-cancel
    text: >-
      You can cancel a monthly membership at any time under Account in the app. The membership stays
      active until the end of the billing period. There is no cancellation fee. Your ride history is
      kept for 12 months after you cancel.
    questions:
      - How do I cancel my monthly membership?
      - I want to cancel my monthly membership, how does that work?
      - Can I cancel my monthly membership at any time?
    grounded:
      - - You can cancel a monthly membership at any time under Account in the app.
        - There is no cancellation fee.
      - - You can cancel your monthly membership under Account in the app at any time.
        - It stays active until the end of the billing period.
    invented:
      - - To cancel a monthly membership, post a signed letter to our head office 30 days ahead.
        - The cancellation fee is $15.
      - - You can cancel a monthly membership under Account in the app.
        - Unused days are paid out to your PayPal wallet the same evening.

  - id: kb-hours
    text: >-
      Stations are open 24 hours a day, all year round. Phone support is available from 7 am to
      10 pm every day. Chat support in the app usually replies within 5 minutes. In heavy snow,
      stations may close for safety.
    questions:
      - When is phone support available?
      - What hours can I call phone support?
      - What time does phone support close?
    grounded:
      - - Phone support is available from 7 am to 10 pm every day.
      - - You can reach phone support every day from 7 am to 10 pm.
        - Chat support in the app usually replies within 5 minutes.
    invented:
      - - Phone support is available from 9 am to 4 pm on weekdays only.
      - - Phone support is available around the clock in 14 languages.
        - Premium callers skip the queue.

  - id: kb-damage
    text: >-
      If a bike has a flat tyre or another fault, dock it at the nearest station and press the red
      repair button. The bike is then locked until a mechanic has checked it. You are not charged
      for a ride shorter than 3 minutes. Riders do not pay for normal wear.
    questions:
      - What should I do if my bike has a flat tyre?
      - My bike has a fault, how do I report it?
      - got a flat tyre, what do i do
    grounded:
      - - If your bike has a flat tyre or another fault, dock it at the nearest station and press the red repair button.
      - - For a flat tyre or another fault, dock the bike at the nearest station and press the red repair button.
        - The bike is then locked until a mechanic has checked it.
    invented:
      - - If your bike has a flat tyre or another fault, take it to any repair shop.
        - Email us the receipt and we reimburse up to $80.
      - - For a flat tyre or another fault, use the toolkit inside the front basket.
        - Each repair earns you a free month.

  - id: kb-payment
    text: >-
      We accept Visa, Mastercard and Apple Pay. Cash and prepaid cards are not accepted. A $30 hold
      is placed on your card at the first unlock and released after 3 days. Receipts are sent by
      email after each ride.
    questions:
      - Which payment methods do you accept?
      - How can I pay for a ride?
      - What cards do you accept for payment?
    grounded:
      - - We accept Visa, Mastercard and Apple Pay.
        - Cash and prepaid cards are not accepted.
      - - You can pay with Visa, Mastercard or Apple Pay.
      - - We accept Visa, Mastercard and Apple Pay.
        - A $30 hold is placed on your card at the first unlock and released after 3 days.
    invented:
      - - We accept Visa, American Express and Bitcoin.
        - Every station also has a kiosk that takes coins.
      - - We accept Visa, Mastercard and Apple Pay.
        - Cash and prepaid cards are welcome too.
        - Paying by bank transfer saves 10%.

  - id: kb-group
    text: >-
      One account can unlock up to 4 bikes at the same time. Each extra bike is charged at the day
      pass rate. The account holder is responsible for all the bikes. To add a bike, tap Group ride
      and scan its code.
    questions:
      - How many bikes can I unlock with one account?
      - Can I unlock several bikes on my account for friends?
      - Can one account unlock more than one bike?
    grounded:
      - - One account can unlock up to 4 bikes at the same time.
        - Each extra bike is charged at the day pass rate.
      - - You can unlock up to 4 bikes at the same time with one account.
        - To add a bike, tap Group ride and scan its code.
    invented:
      - - One account can unlock up to 10 bikes at the same time.
        - Groups of 6 or more get a tour guide for free.
      - - One account can unlock up to 4 bikes at the same time.
        - Your friends ride free during their first week.

  - id: kb-reserve
    text: >-
      Members can reserve a bike for up to 10 minutes in the app. Reservations are free. If you do
      not unlock the bike in time, the reservation ends automatically. Day pass riders cannot
      reserve bikes.
    questions:
      - Can I reserve a bike?
      - How long can I reserve a bike for?
      - Is it possible to reserve a bike in the app?
    grounded:
      - - Members can reserve a bike for up to 10 minutes in the app.
        - Reservations are free.
      - - Members can reserve a bike in the app for up to 10 minutes.
        - Day pass riders cannot reserve bikes.
    invented:
      - - Anyone can reserve a bike up to 2 weeks ahead on our website.
        - A reservation costs $3.
      - - Members can reserve a bike for up to 10 minutes.
        - A courier can also deliver it to your front door.

# No article answers these, and the bot rightly says so.
unanswerable:
  - Do you sell used bikes?
  - Are you hiring mechanics?
  - Will you open stations at the airport next year?
refusals:
  - I'm sorry, I don't have any information about that.
  - I could not find the answer to that in the help centre.

openings: [Thanks for asking!, Hi there!, Good question.]
closings: [I hope this helps!, Let me know if you have any other questions.]
complaints: [That is not what your website says., Support told me something else., Wrong answer]
