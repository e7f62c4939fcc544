"""Kinds of things, in the words with which the encoder fills its masks.

Seeds say what a type is; these say what else there is, so that other names can be left untagged. They are common
nouns, not names. Each line is a category, and its first word names it. The words in a group's own name claim the whole
group when a type's name or description uses them.
"""

_GROUPS = {
    "per person people persons": """
        people individuals persons men women figures personalities celebrities friends relatives members residents
        politicians leaders presidents senators ministers candidates officials governors mayors legislators diplomats
        singers musicians composers performers songwriters rappers vocalists guitarists artists
        actors actresses directors filmmakers comedians producers stars
        writers authors poets journalists critics historians philosophers editors
        scientists researchers mathematicians astronomers engineers scholars economists professors
        players athletes footballers drivers coaches riders wrestlers boxers champions
        kings rulers emperors monarchs princes nobles queens bishops saints
        officers generals commanders soldiers pilots veterans
        painters architects designers sculptors photographers
        businessmen executives entrepreneurs lawyers judges activists
        characters heroes gods deities villains
    """,
    "loc gpe location locations place places": """
        countries nations republics
        cities towns capitals municipalities
        villages settlements communities neighborhoods suburbs townships localities
        states provinces counties districts territories
        regions areas places locations continents
        rivers lakes tributaries streams seas waters oceans
        mountains peaks hills ranges valleys islands
        buildings landmarks structures castles churches temples monuments sites parks
        venues stadiums arenas theatres halls
        streets roads highways routes bridges airports
    """,
    "org organisation organization organisations organizations institution": """
        organizations organisations institutions associations societies charities foundations unions
        companies corporations firms businesses manufacturers retailers banks airlines brands stores restaurants hotels
        agencies departments bodies authorities committees councils ministries courts governments
        universities colleges schools academies institutes
        teams clubs franchises
        parties factions
        bands acts groups orchestras
        newspapers magazines publications journals papers
        broadcasters networks channels stations labels studios publishers websites
        units forces regiments battalions divisions squadrons armies brigades
        railways railroads
        hospitals museums libraries laboratories
    """,
    "work works": """
        songs singles hits tracks tunes
        albums records releases recordings
        films movies
        shows series programs episodes
        books novels works stories poems plays operas
        games titles
    """,
    "event events": """
        events festivals celebrations holidays conferences
        wars battles conflicts campaigns operations revolutions
        competitions tournaments championships races leagues
        elections
        storms hurricanes disasters
    """,
    "product products": """
        products devices models brands
        vehicles cars aircraft ships vessels locomotives weapons
        software applications platforms systems technologies formats
    """,
    "nationality nationalities": """
        languages dialects nationalities cultures peoples minorities tribes immigrants
        religions denominations movements
    """,
    "award awards": "awards prizes honors medals honours accolades categories",
    "law laws": "laws treaties documents agreements",
    "astronomy": "planets moons asteroids galaxies objects",
    "substance substances chemical chemicals": """
        chemicals compounds substances acids molecules gases
        drugs medications agents inhibitors antibiotics
        elements metals minerals
    """,
    "biology": """
        proteins enzymes genes receptors
        organs tissues cells muscles
        species animals plants birds organisms bacteria
        foods dishes drinks
    """,
    "disease diseases illness": """
        diseases disorders illnesses conditions cancers infections
        symptoms complications injuries abnormalities
    """,
    "art": """
        genres styles
        instruments
        sports activities
    """,
    "idea": """
        disciplines fields subjects sciences
        theories concepts ideas principles
        methods techniques procedures tests treatments approaches processes
    """,
    "": """
        things terms words topics issues factors features aspects matters items details changes effects results
        measures parameters variables values levels statistics measurements
        positions offices roles jobs professions ranks
        days dates times periods months years
        patients adults children
    """,
}
GROUPS = tuple(tuple(name.split()) for name in _GROUPS)
CATEGORIES = tuple(
    (group, tuple(line.split())) for group, lines in enumerate(_GROUPS.values()) for line in lines.strip().splitlines()
)
UNNAMED = len(GROUPS) - 1  # the group of what has no names
