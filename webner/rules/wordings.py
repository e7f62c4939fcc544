"""The patterns of the ready relations, in English."""

_IS = "is/was/are/were"
_INSIDE = '[word!="("|")"]'
_ASIDE = f'("(" {_INSIDE}{{1,12}} ")")'
_PLAIN = (
    '[shape=a|capital|symbol word!=of|in|for|by|with|from|to|at|on|that|which|who|as|is|was|since|while|","|";"|":"]'
)
_BODY = "company/firm/bank/university/college/school/club/team/hospital/museum/newspaper/station/agency/charity"
_PART = "(northern/southern/eastern/western/central/downtown | city/town/state of)"
_PLACE = f'(the? {_PART}? object:<LOC> ($ | [word!="\'"|"-" shape!=capital]))'
_OWN = '(^ | [word!=of|to|and|"-"|"\'" shape!=capital] | [shape=capital type!=*])'  # not "the son of X was born"
_BIRTHPLACE = '(in/at/near the? <LOC> ("," <LOC>)* ","?)'
_APPOSITION = '("," [word!=","]{1,12} ",")'
_WAS = '(","? who? (was/is | has/had been | will/to be)? later/then/also/recently/officially/unanimously?)'
_CHOSEN = 'appointed/named/elected/"re-elected"/reappointed/promoted/hired/chosen/selected/confirmed/"sworn in"/made'
_CHOOSES = "appointed/appoints/appoint/named/names/name/elected/elects/hired/hires/promoted/chose/picked/picks"
_AS = '(as/to/"to be"? the/a? (post/position/role of)? new/next/first?)'
_POSTS = (
    "president/chairman/chairwoman/chair/chairperson/director/executive/officer/ceo/cfo/cto/coo/head/chief/leader/"
    "manager/coach/secretary/editor/governor/chancellor/rector/dean/principal/professor/fellow/member/commander/"
    "commissioner/treasurer/speaker/captain/conductor/curator/administrator/counsel/partner/trustee/"
    "economist/scientist/engineer/adviser/advisor/superintendent/lecturer/provost/judge/justice"
)
_POST = (
    'post:(([shape=a|capital type!=PER word!=of|in|for|by|with|from|to|at|on|the|a|an|as|its|his|her|their|new] "-"?)'
    f'{{0,3}} {_POSTS} ("-"? general | "-"? in "-"? chief | of [shape=a|capital word!=the|at|and]{{1,3}})?)'
)
_BECOMES = 'became/become/becomes/"took over as"/"takes over as"/"take over as"/"taken over as"'
_BASED = "based/headquartered/located/situated"
_PERSON, _FIRM = f"{_OWN} subject:<PER>", f"{_OWN} subject:<ORG> {_ASIDE}?"

PATTERNS = {
    "located_in": [
        f'{_FIRM} ","? (which/that? {_IS} now/currently/still?)? {_BASED} in/at {_PLACE}',
        f'{_FIRM} ({_IS} | ",") a/an {_PLAIN}{{1,7}} ","? (which/that {_IS})? {_BASED} in {_PLACE}',
        f'{_FIRM} ({_IS} | ",") a/an {_PLAIN}{{0,5}} {_BODY} in {_PLACE}',
        'subject:<ORG> ("\'s" | "\'" | ","? has/had/with its | ","? whose)? main/global/world/corporate? '
        f'headquarters/offices/office/"head office" {_IS}? in {_PLACE}',
        f'object:<LOC> "-"? based {_PLAIN}{{0,3}} subject:<ORG>',
        f"(^ | at/for/from/attended/joined/founded/established/visited) the? subject:<ORG> {_ASIDE}? in {_PLACE}",
    ],
    "born_on": [
        f'{_PERSON} {_ASIDE}? ","? who? was? born {_BIRTHPLACE}? on/in? the? object:<DATE>',
        f'subject:<PER> "(" ({_INSIDE}{{1,30}} ";"/",")? born/"b." (<PER> ";"/","?)? {_BIRTHPLACE}? on/in? '
        "object:<DATE>",
        f'subject:<PER> "(" ({_INSIDE}{{1,30}} ";"/",")? object:<DATE> (in/"," <LOC> ("," <LOC>)*)? "-"/"–" '
        '[type=DATE] [type=DATE]+ ")"/","/in',
        f'^ born {_BIRTHPLACE}? on/in object:<DATE> {_BIRTHPLACE}? "," subject:<PER> ($ | [word!="\'"])',
    ],
    "appointed": [
        f"{_PERSON} {_APPOSITION}? {_WAS} {_CHOSEN} {_AS} {_POST} of/at/for the? object:<ORG>",
        f'{_PERSON} {_APPOSITION}? {_WAS} {_CHOSEN} {_AS} object:<ORG> "\'s"/"\'"? new? {_POST} ($ | [type!=*])',
        f"{_PERSON} {_APPOSITION}? has/had/will? {_BECOMES} the? new? {_POST} of/at the? object:<ORG>",
        f"{_PERSON} has/will? joined/joins/join the? object:<ORG> as its/the/a/an? new? {_POST}",
        f'object:<ORG> has/have/had/will? {_CHOOSES} subject:<PER> ","? (as | to be)? its/their/the? new/next? '
        f"{_POST} ($ | [word!=of|at|for])",
        f'({_CHOOSES} | appointment/election of) subject:<PER> ","? {_AS} {_POST} of/at the? object:<ORG>',
    ],
}
